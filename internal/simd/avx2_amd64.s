#include "textflag.h"

// The AVX2 kernels take a multiple of eight values, and at least that. AVX2 compares only signed numbers, so they
// flip the highest bit first, with Y15.
#define SIGN_BITS \
	VPCMPEQQ Y15, Y15, Y15; \
	VPSLLQ   $63, Y15, Y15

// func prefetch(col []batch.ID, starts []int32)
TEXT ·prefetch(SB), NOSPLIT, $0-48
	MOVQ col_base+0(FP), SI
	MOVQ starts_base+24(FP), DI
	MOVQ starts_len+32(FP), BX
	JMP  test

loop:
	MOVL       (DI), AX
	PREFETCHT0 (SI)(AX*8)
	PREFETCHT0 64(SI)(AX*8)
	PREFETCHT0 128(SI)(AX*8)
	PREFETCHT0 192(SI)(AX*8)
	ADDQ       $4, DI

test:
	DECQ BX
	JGE  loop
	RET

// func prefetchBytes(data []byte)
TEXT ·prefetchBytes(SB), NOSPLIT, $0-24
	MOVQ data_base+0(FP), SI
	MOVQ data_len+8(FP), DI
	ADDQ SI, DI

line:
	PREFETCHT0 (SI)
	PREFETCHT0 64(SI)
	ADDQ       $128, SI
	CMPQ       SI, DI
	JCS        line
	PREFETCHT0 -1(DI)
	RET

// WIDEN takes the values of v into the bounds lo and hi.
#define WIDEN(v, lo, hi) \
	VPCMPGTQ  v, lo, Y6;     \
	VPCMPGTQ  hi, v, Y7;     \
	VBLENDVPD Y6, v, lo, lo; \
	VBLENDVPD Y7, v, hi, hi

// func boundsAVX2(values []uint64, lanes *[8]uint64)
TEXT ·boundsAVX2(SB), NOSPLIT, $0-32
	MOVQ    values_base+0(FP), SI
	MOVQ    values_len+8(FP), BX
	SIGN_BITS
	VPXOR   (SI), Y15, Y2
	VMOVDQA Y2, Y3
	VMOVDQA Y2, Y4
	VMOVDQA Y2, Y5

loop:
	VPXOR (SI), Y15, Y0
	VPXOR 32(SI), Y15, Y1
	WIDEN(Y0, Y2, Y3)
	WIDEN(Y1, Y4, Y5)
	ADDQ  $64, SI
	SUBQ  $8, BX
	JGT   loop

	WIDEN(Y4, Y2, Y3)
	WIDEN(Y5, Y2, Y3)
	MOVQ    lanes+24(FP), DI
	VPXOR   Y15, Y2, Y2
	VPXOR   Y15, Y3, Y3
	VMOVDQU Y2, (DI)
	VMOVDQU Y3, 32(DI)
	VZEROUPPER
	RET

// COMPARE leaves in descends the lanes whose earlier ID is greater, and adds to Y4 those where the two tie.
#define COMPARE(offset, descends) \
	VPXOR    offset(SI), Y15, Y0; \
	VPXOR    offset(DI), Y15, Y1; \
	VPCMPGTQ Y1, Y0, descends;    \
	VPCMPEQQ Y1, Y0, Y0;          \
	VPOR     Y0, Y4, Y4

// func orderAVX2(earlier, later []batch.ID) (sorted, repeats bool)
TEXT ·orderAVX2(SB), NOSPLIT, $0-50
	MOVQ  earlier_base+0(FP), SI
	MOVQ  earlier_len+8(FP), BX
	MOVQ  later_base+24(FP), DI
	SIGN_BITS
	VPXOR Y4, Y4, Y4
	MOVB  $0, sorted+48(FP)

loop:
	COMPARE(0, Y2)
	COMPARE(32, Y3)
	VPOR      Y2, Y3, Y2
	VMOVMSKPD Y2, AX
	TESTL     AX, AX
	JNZ       done
	ADDQ      $64, SI
	ADDQ      $64, DI
	SUBQ      $8, BX
	JGT       loop
	MOVB      $1, sorted+48(FP)

done:
	VPTEST Y4, Y4
	SETNE  repeats+49(FP)
	VZEROUPPER
	RET

// In the selecting kernels Y6 has the position of a step's first value, and R8 counts those selected.
#define START_SELECTING \
	XORL     R8, R8;     \
	VPXOR    Y6, Y6, Y6; \
	VPCMPEQD Y7, Y7, Y7; \
	VPSLLD   $3, Y7, Y7

// SELECT appends the positions of the lanes of Y0 and Y1 that are not set, by the table at R10. It writes eight.
#define SELECT \
	VMOVMSKPD Y0, AX;          \
	VMOVMSKPD Y1, DX;          \
	SHLL      $4, DX;          \
	ORL       DX, AX;          \
	XORL      $0xff, AX;       \
	VPMOVZXBD (R10)(AX*8), Y2; \
	VPADDD    Y6, Y2, Y2;      \
	VMOVDQU   Y2, (DI)(R8*4);  \
	POPCNTL   AX, AX;          \
	ADDQ      AX, R8;          \
	VPSUBD    Y7, Y6, Y6;      \
	ADDQ      $64, SI

// func differingAVX2(dst []int32, a, b []batch.ID, setBits *[256]uint64) int
TEXT ·differingAVX2(SB), NOSPLIT, $0-88
	MOVQ dst_base+0(FP), DI
	MOVQ a_base+24(FP), SI
	MOVQ a_len+32(FP), BX
	MOVQ b_base+48(FP), R9
	MOVQ setBits+72(FP), R10
	START_SELECTING

loop:
	VMOVDQU  (SI), Y0
	VMOVDQU  32(SI), Y1
	VPCMPEQQ (R9), Y0, Y0
	VPCMPEQQ 32(R9), Y1, Y1
	ADDQ     $64, R9
	SELECT
	SUBQ     $8, BX
	JGT      loop
	MOVQ     R8, ret+80(FP)
	VZEROUPPER
	RET

// func betweenAVX2(dst []int32, values []uint64, lo, width uint64, setBits *[256]uint64) int
TEXT ·betweenAVX2(SB), NOSPLIT, $0-80
	MOVQ         dst_base+0(FP), DI
	MOVQ         values_base+24(FP), SI
	MOVQ         values_len+32(FP), BX
	MOVQ         setBits+64(FP), R10
	SIGN_BITS
	VPBROADCASTQ lo+48(FP), Y4
	VPBROADCASTQ width+56(FP), Y5
	VPSUBQ       Y4, Y15, Y4
	VPXOR        Y15, Y5, Y5
	START_SELECTING

loop:
	VPADDQ   (SI), Y4, Y0
	VPADDQ   32(SI), Y4, Y1
	VPCMPGTQ Y5, Y0, Y0
	VPCMPGTQ Y5, Y1, Y1
	SELECT
	SUBQ     $8, BX
	JGT      loop
	MOVQ     R8, ret+72(FP)
	VZEROUPPER
	RET
