#include "textflag.h"

// BYTES puts a byte from a register in every lane.
#define BYTES(from, x, y) \
	VMOVD        from, x; \
	VPBROADCASTB x, y

// func containsAVX2(text, part []byte, places int, ignored byte) bool
TEXT ·containsAVX2(SB), NOSPLIT, $0-65
	MOVQ         text_base+0(FP), SI
	MOVQ         part_base+24(FP), DI
	MOVQ         part_len+32(FP), R8
	MOVQ         places+48(FP), BX
	MOVBLZX      ignored+56(FP), R9
	BYTES(R9, X3, Y3)
	VPBROADCASTB (DI), Y1
	VPBROADCASTB -1(DI)(R8*1), Y2
	MOVB         $0, ret+64(FP)

loop:
	VPOR      (SI), Y3, Y0
	VPOR      -1(SI)(R8*1), Y3, Y4
	VPCMPEQB  Y1, Y0, Y0
	VPCMPEQB  Y2, Y4, Y4
	VPAND     Y4, Y0, Y0
	VPMOVMSKB Y0, AX
	TESTL     AX, AX
	JNZ       candidate

next:
	ADDQ $32, SI
	SUBQ $32, BX
	JGT  loop

done:
	VZEROUPPER
	RET

candidate:
	BSFL AX, CX
	CMPQ CX, BX
	JGE  done
	ADDQ SI, CX
	MOVQ R8, DX

compare:
	DECQ    DX
	JZ      found
	MOVBLZX -1(CX)(DX*1), R10
	ORL     R9, R10
	CMPB    R10, -1(DI)(DX*1)
	JEQ     compare
	LEAL    -1(AX), CX
	ANDL    CX, AX
	JNZ     candidate
	JMP     next

found:
	MOVB $1, ret+64(FP)
	JMP  done

// func charactersAVX2(text []byte) int
TEXT ·charactersAVX2(SB), NOSPLIT, $0-32
	MOVQ text_base+0(FP), SI
	MOVQ text_len+8(FP), BX
	MOVL $0xbf, AX            // as signed bytes, only those that start a character are greater
	BYTES(AX, X1, Y1)
	XORL DX, DX

loop:
	VMOVDQU   (SI), Y0
	VPCMPGTB  Y1, Y0, Y0
	VPMOVMSKB Y0, AX
	POPCNTL   AX, AX
	ADDQ      AX, DX
	ADDQ      $32, SI
	SUBQ      $32, BX
	JGT       loop
	MOVQ      DX, ret+24(FP)
	VZEROUPPER
	RET

// func flipCaseAVX2(dst, text []byte, first byte) (ascii bool)
TEXT ·flipCaseAVX2(SB), NOSPLIT, $0-57
	MOVQ    dst_base+0(FP), DI
	MOVQ    text_base+24(FP), SI
	MOVQ    text_len+32(FP), BX
	MOVBLZX first+48(FP), AX
	ADDL    $128, AX             // which makes the letters the 26 least signed bytes
	BYTES(AX, X1, Y1)
	MOVL    $(128+26), AX
	BYTES(AX, X2, Y2)
	MOVL    $32, AX
	BYTES(AX, X3, Y3)
	VPXOR   Y4, Y4, Y4

loop:
	VMOVDQU   (SI), Y0
	VPOR      Y0, Y4, Y4
	VPSUBB    Y1, Y0, Y5
	VPCMPGTB  Y5, Y2, Y5
	VPAND     Y3, Y5, Y5
	VPXOR     Y5, Y0, Y0
	VMOVDQU   Y0, (DI)
	ADDQ      $32, SI
	ADDQ      $32, DI
	SUBQ      $32, BX
	JGT       loop
	VPMOVMSKB Y4, AX
	TESTL     AX, AX
	SETEQ     ascii+56(FP)
	VZEROUPPER
	RET
