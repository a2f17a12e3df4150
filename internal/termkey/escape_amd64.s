#include "textflag.h"

// The bit of each high half, and the mask of a half.
DATA halves<>+0(SB)/8, $0x8040201008040201
DATA halves<>+8(SB)/8, $0x0f0f0f0f0f0f0f0f
GLOBL halves<>(SB), RODATA|NOPTR, $16

// NEEDED sets a bit of AX for each byte of Y0 that is needed, and the zero flag if none is. A byte beyond ASCII
// shuffles in a zero.
#define NEEDED \
	VPSRLW    $4, Y0, Y4; \
	VPAND     Y3, Y4, Y4; \
	VPSHUFB   Y0, Y1, Y0; \
	VPSHUFB   Y4, Y2, Y4; \
	VPAND     Y4, Y0, Y0; \
	VPCMPEQB  Y4, Y0, Y0; \
	VPMOVMSKB Y0, AX;     \
	TESTL     AX, AX

// func indexByHalves(text []byte, byLowHalf *[16]uint8) int
TEXT ·indexByHalves(SB), NOSPLIT, $0-40
	MOVQ           text_base+0(FP), SI
	MOVQ           text_len+8(FP), BX
	MOVQ           byLowHalf+24(FP), AX
	VBROADCASTI128 (AX), Y1
	VPBROADCASTQ   halves<>+0(SB), Y2
	VPBROADCASTQ   halves<>+8(SB), Y3
	XORL           CX, CX
	MOVQ           BX, DX
	SUBQ           $32, DX
	JLT            short

loop:
	VMOVDQU (SI)(CX*1), Y0
	NEEDED
	JNZ     found
	CMPQ    CX, DX
	JEQ     done

	// The last 32 bytes may overlap those before.
	ADDQ    $32, CX
	CMPQ    CX, DX
	CMOVQGT DX, CX
	JMP     loop

short:
	VMOVDQU     (SI), X0
	VINSERTI128 $1, -16(SI)(BX*1), Y0, Y0
	NEEDED
	JZ          done
	TESTW       AX, AX
	CMOVQEQ     DX, CX

found:
	BSFL AX, BX
	ADDQ CX, BX

done:
	MOVQ BX, ret+32(FP)
	VZEROUPPER
	RET
