#include "go_asm.h"
#include "textflag.h"

// SYMBOL writes the text of the ith of eight codes that are no escapes. It moves DI on by one less than its length.
#define SYMBOL(i) \
	MOVBLZX i(SI), AX;                     \
	MOVQ    (R8)(AX*8), DX;                \
	MOVBLZX const_lengthsAt(R8)(AX*1), AX; \
	MOVQ    DX, i(DI);                     \
	ANDL    $7, AX;                        \
	ADDQ    AX, DI

// func decode(t *Table, out, codes []byte, escaped bool) (n int, pending bool)
TEXT ·decode(SB), NOSPLIT, $0-73
	MOVQ    t+0(FP), R8
	MOVQ    out_base+8(FP), DI
	MOVQ    codes_base+32(FP), SI
	MOVQ    codes_len+40(FP), BX
	MOVBLZX escaped+56(FP), R9
	MOVQ    $0x0101010101010101, R10
	MOVQ    $0x8080808080808080, R11
	XORL    R12, R12

eight:
	CMPQ BX, $8
	JLT  rest
	MOVQ (SI), AX
	MOVQ AX, DX
	NOTQ DX
	SUBQ R10, DX
	ANDQ R11, AX
	ANDQ AX, DX
	ORQ  R9, DX
	JNZ  mixed
	SYMBOL(0)
	SYMBOL(1)
	SYMBOL(2)
	SYMBOL(3)
	SYMBOL(4)
	SYMBOL(5)
	SYMBOL(6)
	SYMBOL(7)
	ADDQ $8, DI
	ADDQ $8, SI
	SUBQ $8, BX
	JMP  eight

mixed:
	MOVL $8, CX
	SUBQ $8, BX

	// Each byte is a symbol, an escape that adds nothing, or itself if R9 is 1.
one:
	MOVBLZX (SI), AX
	MOVQ    (R8)(AX*8), DX
	MOVBLZX const_lengthsAt(R8)(AX*1), R13
	ANDL    $7, R13
	INCL    R13
	CMPL    AX, $const_escape
	CMOVLEQ R12, R13
	TESTL   R9, R9
	CMOVQNE AX, DX
	CMOVLNE R9, R13
	MOVQ    DX, (DI)
	ADDQ    R13, DI
	INCL    AX
	SHRL    $8, AX
	NOTL    R9
	ANDL    AX, R9
	INCQ    SI
	DECL    CX
	JNZ     one
	JMP     eight

rest:
	MOVL  BX, CX
	XORL  BX, BX
	TESTL CX, CX
	JNZ   one
	SUBQ  out_base+8(FP), DI
	MOVQ  DI, n+64(FP)
	MOVB  R9, pending+72(FP)
	RET
