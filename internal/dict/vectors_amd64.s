#include "go_asm.h"
#include "textflag.h"

DATA numbers<>+0(SB)/8, $0x0003000200010000
DATA numbers<>+8(SB)/8, $0x0007000600050004
DATA numbers<>+16(SB)/8, $0x000b000a00090008
DATA numbers<>+24(SB)/8, $0x000f000e000d000c
GLOBL numbers<>(SB), RODATA|NOPTR, $32

// DOWN sets Y4 to the words of v, moved down by some bytes, with zeros after them.
#define DOWN(bytes, v) \
	VPERM2I128 $0x81, v, v, Y4; \
	VPALIGNR   $bytes, v, Y4, Y4

// WIDEN stores eight words as 64-bit numbers.
#define WIDEN(v, at) \
	VPMOVZXWQ v, Y4;       \
	VPSRLDQ   $8, v, v;    \
	VPMOVZXWQ v, Y5;       \
	VMOVDQU   Y4, at(DI);  \
	VMOVDQU   Y5, at+32(DI)

// func partsByVectors(lengths []byte, i int, starts *suffixStarts) (parts uint)
TEXT ·partsByVectors(SB), NOSPLIT, $0-48
	MOVQ lengths_base+0(FP), SI
	MOVQ i+24(FP), CX
	MOVQ starts+32(FP), DI

	// Y0 gets the shared lengths as words, and Y1 the stored ones.
	VPCMPEQW Y6, Y6, Y6
	VMOVDQU  (SI), Y0
	CMPQ     lengths_len+8(FP), $32
	JNE      words
	VPSRLW   $8, Y0, Y1
	VPSRLW   $8, Y6, Y5
	VPAND    Y5, Y0, Y0
	JMP      parts

words:
	VMOVDQU   32(SI), Y2
	VPSRLD    $16, Y0, Y1
	VPSRLD    $16, Y2, Y3
	VPSRLD    $16, Y6, Y5
	VPAND     Y5, Y0, Y0
	VPAND     Y5, Y2, Y2
	VPACKUSDW Y2, Y0, Y0
	VPACKUSDW Y3, Y1, Y1
	VPERMQ    $0xD8, Y0, Y0
	VPERMQ    $0xD8, Y1, Y1

	// With the shared lengths inverted, and zero past i, a part is greater than all that follow it.
parts:
	VMOVQ        CX, X2
	VPBROADCASTW X2, Y2
	VMOVDQU      numbers<>(SB), Y3
	VPCMPGTW     Y2, Y3, Y2
	VPOR         Y2, Y0, Y0
	VPXOR        Y6, Y0, Y0
	DOWN(2, Y0)
	VMOVDQA      Y4, Y2
	DOWN(2, Y2)
	VPMAXUW      Y4, Y2, Y2
	DOWN(4, Y2)
	VPMAXUW      Y4, Y2, Y2
	DOWN(8, Y2)
	VPMAXUW      Y4, Y2, Y2
	VPERM2I128   $0x81, Y2, Y2, Y4
	VPMAXUW      Y4, Y2, Y2
	VPMAXUW      Y2, Y0, Y0
	VPCMPEQW     Y2, Y0, Y0
	VEXTRACTI128 $1, Y0, X2
	VPACKSSWB    X2, X0, X0
	VPMOVMSKB    X0, AX
	XORL         $0xFFFF, AX
	BTSL         CX, AX
	MOVQ         AX, parts+40(FP)

	// The starts are sums within each half, and the upper half then gets the lower's total.
	VPSLLDQ      $2, Y1, Y2
	VPADDW       Y1, Y2, Y0
	VPSLLDQ      $4, Y0, Y2
	VPADDW       Y2, Y0, Y0
	VPSLLDQ      $8, Y0, Y2
	VPADDW       Y2, Y0, Y0
	VPSRLDQ      $14, X0, X2
	VPBROADCASTW X2, X2
	VPSUBW       Y1, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPADDW       X2, X1, X1
	WIDEN(X0, 0)
	WIDEN(X1, 64)
	VZEROUPPER
	RET

DATA places<>+0(SB)/8, $0x0706050403020100
DATA places<>+8(SB)/8, $0x0f0e0d0c0b0a0908
DATA places<>+16(SB)/8, $0x1716151413121110
DATA places<>+24(SB)/8, $0x1f1e1d1c1b1a1918
GLOBL places<>(SB), RODATA|NOPTR, $32

// QUARTER keeps those bytes of a key that are at places below Y8, and takes the others from the suffix.
#define QUARTER(at, places, key) \
	VPCMPGTB  places, Y8, Y9;    \
	VMOVDQU   at(SI)(AX*1), Y10; \
	VPBLENDVB Y9, key, Y10, key; \
	VMOVDQU   key, at(DI)

// func fillSlotsByVectors(w *wholeBlock)
TEXT ·fillSlotsByVectors(SB), NOSPLIT, $0-8
	MOVQ         w+0(FP), R8
	LEAQ         wholeBlock_slots(R8), DI
	LEAQ         wholeBlock_suffixes(R8), SI // Its text comes first.
	MOVL         $32, AX
	VMOVQ        AX, X8
	VPBROADCASTB X8, Y8
	VMOVDQU      places<>(SB), Y4
	VPADDB       Y8, Y4, Y5
	VPADDB       Y8, Y5, Y6
	VPADDB       Y8, Y6, Y7
	XORL         CX, CX

key:
	VPBROADCASTB wholeBlock_shared(R8)(CX*1), Y8
	MOVWLZX      wholeBlock_origins(R8)(CX*2), AX
	QUARTER(0, Y4, Y0)
	QUARTER(32, Y5, Y1)
	QUARTER(64, Y6, Y2)
	QUARTER(96, Y7, Y3)
	ADDQ         $const_shortKeyRoom, DI
	INCL         CX
	CMPL         CX, $const_blockKeys
	JLT          key
	VZEROUPPER
	RET
