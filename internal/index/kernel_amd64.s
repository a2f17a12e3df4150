#include "textflag.h"

// Each kernel takes eight values at a time, and the last few under a mask, so it writes nothing past its slice.

DATA lanes<>+0(SB)/8, $0x0706050403020100
GLOBL lanes<>(SB), RODATA|NOPTR, $8

// A byte shuffle that fills each 64-bit lane with its own lowest byte.
DATA spread<>+0(SB)/8, $0
DATA spread<>+8(SB)/8, $0x0808080808080808
GLOBL spread<>(SB), RODATA|NOPTR, $16

// SPLIT leaves n/8 in n, and a mask of n%8 lanes in K1. It uses AX and CX.
#define SPLIT(n) \
	MOVQ  n, CX;  \
	ANDL  $7, CX; \
	MOVL  $1, AX; \
	SHLL  CX, AX; \
	DECL  AX;     \
	KMOVW AX, K1; \
	SHRQ  $3, n

// FOLD combines the lanes of Z4 by an instruction. It uses Z0.
#define FOLD(op) \
	VALIGNQ $4, Z4, Z4, Z0; \
	op      Z0, Z4, Z4;     \
	VALIGNQ $2, Z4, Z4, Z0; \
	op      Z0, Z4, Z4;     \
	VALIGNQ $1, Z4, Z4, Z0; \
	op      Z0, Z4, Z4

// Eight values take exactly width bytes, so one permutation and one set of shifts serve every step.
#define UNPACK \
	VPERMB  (SI), Z1, Z0; \
	VPSRLVQ Z2, Z0, Z0;   \
	VPANDQ  Z3, Z0, Z0;   \
	VPADDQ  Z4, Z0, Z0

// func unpackAVX512(dst []batch.ID, src []byte, bit, width int, base batch.ID)
TEXT ·unpackAVX512(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), BX
	MOVQ src_base+24(FP), SI
	MOVQ width+56(FP), DX
	SPLIT(BX)

	VPBROADCASTQ    DX, Z5
	VPMOVZXBQ       lanes<>(SB), Z2
	VPMULUDQ        Z5, Z2, Z2
	VPADDQ.BCST     bit+48(FP), Z2, Z2  // the bit at which each lane's value starts
	VPSRLQ          $3, Z2, Z1
	VBROADCASTI32X4 spread<>(SB), Z6
	VPSHUFB         Z6, Z1, Z1
	VPADDQ.BCST     lanes<>(SB), Z1, Z1 // Z1: the eight bytes from there
	VPSLLQ          $61, Z2, Z2
	VPSRLQ          $61, Z2, Z2         // Z2: the bit within the first of them
	VPTERNLOGQ      $0xff, Z3, Z3, Z3
	VPSLLVQ         Z5, Z3, Z3
	VPTERNLOGQ      $0x55, Z3, Z3, Z3   // Z3: the low width bits
	VPBROADCASTQ    base+64(FP), Z4

	TESTQ BX, BX
	JZ    tail
	PCALIGN $64

loop:
	UNPACK
	VMOVDQU64 Z0, (DI)
	ADDQ      DX, SI
	ADDQ      $64, DI
	DECQ      BX
	JNZ       loop

tail:
	TESTL AX, AX
	JZ    done
	UNPACK
	VMOVDQU64 Z0, K1, (DI)

done:
	VZEROUPPER
	RET

// SCAN sums Z0 across its lanes in three doubling steps, and adds the total so far, in Z2.
#define SCAN \
	VALIGNQ $7, Z3, Z0, Z1; \
	VPADDQ  Z1, Z0, Z0;     \
	VALIGNQ $6, Z3, Z0, Z1; \
	VPADDQ  Z1, Z0, Z0;     \
	VALIGNQ $4, Z3, Z0, Z1; \
	VPADDQ  Z1, Z0, Z0;     \
	VPADDQ  Z2, Z0, Z1

// func prefixSumAVX512(values []batch.ID)
TEXT ·prefixSumAVX512(SB), NOSPLIT, $0-24
	MOVQ values_base+0(FP), DI
	MOVQ values_len+8(FP), BX
	SPLIT(BX)

	VPXORQ       Z2, Z2, Z2
	VPXORQ       Z3, Z3, Z3
	MOVL         $7, CX
	VPBROADCASTQ CX, Z4

	TESTQ BX, BX
	JZ    tail
	PCALIGN $64

loop:
	VMOVDQU64 (DI), Z0
	SCAN
	VMOVDQU64 Z1, (DI)
	VPERMQ    Z0, Z4, Z0 // From Z0 and not Z1, so that a step waits for only one addition.
	VPADDQ    Z0, Z2, Z2
	ADDQ      $64, DI
	DECQ      BX
	JNZ       loop

tail:
	TESTL AX, AX
	JZ    done
	VMOVDQU64.Z (DI), K1, Z0
	SCAN
	VMOVDQU64   Z1, K1, (DI)

done:
	VZEROUPPER
	RET

// LOOKUP turns the codes in Z0 into entries from Z2 and Z3, and keeps the highest codes in Z4.
#define LOOKUP \
	VPMAXUQ  Z0, Z4, Z4; \
	VPERMI2Q Z3, Z2, Z0

// func addEntriesAVX512(values, codes []batch.ID, entries *column) batch.ID
TEXT ·addEntriesAVX512(SB), NOSPLIT, $0-64
	MOVQ values_base+0(FP), DI
	MOVQ values_len+8(FP), BX
	MOVQ codes_base+24(FP), SI
	MOVQ entries+48(FP), DX
	SPLIT(BX)

	VMOVDQU64 (DX), Z2
	VMOVDQU64 64(DX), Z3
	VPXORQ    Z4, Z4, Z4

	TESTQ BX, BX
	JZ    tail
	PCALIGN $64

loop:
	VMOVDQU64 (SI), Z0
	LOOKUP
	VPADDQ    (DI), Z0, Z0
	VMOVDQU64 Z0, (DI)
	ADDQ      $64, SI
	ADDQ      $64, DI
	DECQ      BX
	JNZ       loop

tail:
	TESTL AX, AX
	JZ    done
	VMOVDQU64.Z (SI), K1, Z0
	LOOKUP
	VPADDQ      (DI), Z0, K1, Z0
	VMOVDQU64   Z0, K1, (DI)

done:
	FOLD(VPMAXUQ)
	VMOVQ X4, ret+56(FP)
	VZEROUPPER
	RET

// func differencesAVX512(dst, values []batch.ID, step batch.ID)
TEXT ·differencesAVX512(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), BX
	MOVQ values_base+24(FP), SI
	SPLIT(BX)

	VPBROADCASTQ step+48(FP), Z1

	TESTQ BX, BX
	JZ    tail
	PCALIGN $64

loop:
	VMOVDQU64 8(SI), Z0
	VPSUBQ    (SI), Z0, Z0
	VPSUBQ    Z1, Z0, Z0
	VMOVDQU64 Z0, (DI)
	ADDQ      $64, SI
	ADDQ      $64, DI
	DECQ      BX
	JNZ       loop

tail:
	VMOVDQU64.Z 8(SI), K1, Z0
	VPSUBQ.Z    (SI), Z0, K1, Z0
	VPSUBQ      Z1, Z0, Z0
	VMOVDQU64   Z0, K1, (DI)
	VZEROUPPER
	RET

// LENGTHS turns the numbers in Z0 into signed lengths in Z3, and adds their magnitudes to Z4. Z2 has 64.
#define LENGTHS \
	VPSRAQ   $63, Z0, Z5; \
	VPXORQ   Z5, Z0, Z0;  \
	VPORQ    Z0, Z4, Z4;  \
	VPLZCNTQ Z0, Z3;      \
	VPSUBQ   Z3, Z2, Z3;  \
	VPSLLQ   $7, Z5, Z5;  \
	VPORQ    Z5, Z3, Z3

// func signedLengthsAVX512(dst []uint8, values []batch.ID, base batch.ID) batch.ID
TEXT ·signedLengthsAVX512(SB), NOSPLIT, $0-64
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), BX
	MOVQ values_base+24(FP), SI
	SPLIT(BX)

	VPBROADCASTQ base+48(FP), Z1
	MOVL         $64, CX
	VPBROADCASTQ CX, Z2
	VPXORQ       Z4, Z4, Z4

	TESTQ BX, BX
	JZ    tail
	PCALIGN $64

loop:
	VMOVDQU64 (SI), Z0
	VPSUBQ    Z1, Z0, Z0
	LENGTHS
	VPMOVQB   Z3, (DI)
	ADDQ      $64, SI
	ADDQ      $8, DI
	DECQ      BX
	JNZ       loop

tail:
	VMOVDQU64.Z (SI), K1, Z0
	VPSUBQ.Z    Z1, Z0, K1, Z0
	LENGTHS
	VPMOVQB     Z3, K1, (DI)
	FOLD(VPORQ)
	VMOVQ       X4, ret+56(FP)
	VZEROUPPER
	RET
