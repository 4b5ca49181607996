/*
 * The two steps of forwarding a call that C cannot express on arm64: reading and setting x8, which
 * points to the place for a result that is returned in memory.
 */
#include "runtime/tensorflow/arm64/registers.h"

.macro function name
	.balign 16
	.globl \name
	.hidden \name
	.type \name, %function
\name:
	.cfi_startproc
.endm

.macro end name
	.cfi_endproc
	.size \name, . - \name
.endm

.macro enter bytes
	stp x29, x30, [sp, -\bytes]!
	.cfi_def_cfa_offset \bytes
	.cfi_offset x29, -\bytes
	.cfi_offset x30, 8 - \bytes
	mov x29, sp
	.cfi_def_cfa_register x29
.endm

.macro leave bytes
	mov sp, x29
	ldp x29, x30, [sp], \bytes
	.cfi_def_cfa sp, 0
	.cfi_restore x29
	.cfi_restore x30
	ret
.endm

/* Store (stp) or load (ldp) the argument registers of the invocation at x16. */
.macro arguments transfer
	\transfer x0, x1, [x16, GT_AT_WORDS]
	\transfer x2, x3, [x16, GT_AT_WORDS + 16]
	\transfer x4, x5, [x16, GT_AT_WORDS + 32]
	\transfer x6, x7, [x16, GT_AT_WORDS + 48]
	\transfer d0, d1, [x16, GT_AT_REALS]
	\transfer d2, d3, [x16, GT_AT_REALS + 16]
	\transfer d4, d5, [x16, GT_AT_REALS + 32]
	\transfer d6, d7, [x16, GT_AT_REALS + 48]
.endm

	.text
	.set FRAME, 16 + GT_INVOCATION_BYTES

function gt_tfprobe_stubs
	.set number, 0
	.rept GT_STUBS
	hint 34 /* BTI C, which older processors skip. */
	mov x17, number
	b 1f
	.set number, number + 1
	.endr
1:	enter FRAME
	add x16, sp, 16
	arguments stp
	add x9, sp, FRAME
	str x9, [x16, GT_AT_STACK]
	str x8, [x16, GT_AT_RESULT_PLACE]
	mov x0, x16
	mov x1, x17
	bl gt_tfprobe_on_captured
	leave FRAME
end gt_tfprobe_stubs

function gt_tfprobe_repeat
	enter 16
	sub sp, sp, GT_STACK_BYTES
	mov x16, x0
	mov x17, x1
	mov x8, x2
	ldr x9, [x16, GT_AT_STACK]
	.set offset, 0
	.rept GT_STACK_BYTES / 16
	ldp x10, x11, [x9, offset]
	stp x10, x11, [sp, offset]
	.set offset, offset + 16
	.endr
	arguments ldp
	blr x17
	leave 16
end gt_tfprobe_repeat

	.section .note.GNU-stack, "", %progbits
