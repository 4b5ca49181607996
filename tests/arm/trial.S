/* Running generated code on registers of our choosing. See struct registers in differential.c. */
	.syntax unified
	.arm
	.fpu neon
	.text

/* void trial_enter(uint32_t entry): takes the registers from trial_registers. */
	.global trial_enter
	.type trial_enter, %function
trial_enter:
	push {r3-r11, lr}
	vpush {d8-d15}
	ldr r1, =caller
	str sp, [r1]
	ldr r1, =trial_entry
	str r0, [r1]
	ldr r0, =trial_registers
	vldm r0!, {d0-d15}
	vldm r0!, {d16-d31}
	ldr r1, [r0, #60]
	msr APSR_nzcvq, r1
	ldr sp, [r0, #52]
	ldr lr, [r0, #56]
	ldm r0, {r0-r12}
	b go
	.ltorg

/* The rest has no register to spare for an address, so its data lies beside it. */
	.section .trial, "awx"
	.balign 4096
go:
	ldr pc, trial_entry

/* The generated code ends by jumping here, which puts the registers back. */
	.global trial_leave
	.type trial_leave, %function
trial_leave:
	str r0, first
	adr r0, first
	stmib r0, {r1-r12}
	str sp, [r0, #52]
	str lr, [r0, #56]
	mrs r1, APSR
	and r1, #0xf8000000
	str r1, [r0, #60]
	vstmdb r0!, {d16-d31}
	vstmdb r0!, {d0-d15}
	ldr sp, caller
	vpop {d8-d15}
	pop {r3-r11, pc}

trial_entry:
	.word 0
caller:
	.word 0
	.balign 8
	.global trial_registers
trial_registers:
	.space 256
first:
	.space 64

/* In the program's own image, since aligntrap rewrites no anonymous code. */
	.balign 4096
	.global trial_code
trial_code:
	.space 32 * 4096

	.section .note.GNU-stack, "", %progbits
