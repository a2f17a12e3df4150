#include "textflag.h"

// func unpackAVX2(dst []batch.ID, src []byte, width int, base batch.ID, layout *layout)
TEXT ·unpackAVX2(SB), NOSPLIT, $0-72
	MOVQ         dst_base+0(FP), DI
	MOVQ         dst_len+8(FP), BX
	MOVQ         src_base+24(FP), SI
	MOVQ         width+48(FP), CX
	MOVQ         layout+64(FP), AX
	VPBROADCASTQ base+56(FP), Y7
	VMOVDQU      (AX), Y4
	VMOVDQU      32(AX), Y5
	VPBROADCASTD 64(AX), Y6

	// Eight values take width bytes, and the fifth starts in the one at DX.
	MOVQ CX, DX
	SHRQ $1, DX

loop:
	VMOVDQU      (SI), X0
	VINSERTI128  $1, (SI)(DX*1), Y0, Y0
	VPSHUFB      Y4, Y0, Y0
	VPSRLVD      Y5, Y0, Y0
	VPAND        Y6, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPMOVZXDQ    X0, Y0
	VPMOVZXDQ    X1, Y1
	VPADDQ       Y7, Y0, Y0
	VPADDQ       Y7, Y1, Y1
	VMOVDQU      Y0, (DI)
	VMOVDQU      Y1, 32(DI)
	ADDQ         CX, SI
	ADDQ         $64, DI
	SUBQ         $8, BX
	JGT          loop
	VZEROUPPER
	RET

// SUM4 sums four values up, on top of the total so far in Y7.
#define SUM4(offset) \
	VMOVDQU    offset(SI), Y0;    \
	VPSLLDQ    $8, Y0, Y1;        \
	VPADDQ     Y1, Y0, Y0;        \
	VPSHUFD    $0xee, Y0, Y1;     \
	VPERM2I128 $1, Y1, Y1, Y2;    \
	VPADDQ     Y2, Y1, Y1;        \
	VPBLENDD   $0x0f, Y6, Y2, Y2; \
	VPADDQ     Y2, Y0, Y0;        \
	VPADDQ     Y7, Y0, Y0;        \
	VPADDQ     Y1, Y7, Y7;        \
	VMOVDQU    Y0, offset(SI)

// func prefixSumAVX2(values []batch.ID)
TEXT ·prefixSumAVX2(SB), NOSPLIT, $0-24
	MOVQ  values_base+0(FP), SI
	MOVQ  values_len+8(FP), BX
	VPXOR Y6, Y6, Y6
	VPXOR Y7, Y7, Y7

loop:
	SUM4(0)
	SUM4(32)
	ADDQ $64, SI
	SUBQ $8, BX
	JGT  loop
	VZEROUPPER
	RET
