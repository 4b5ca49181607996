/* Accesses that a compiler cannot be relied on to emit. */
	.syntax unified
	.thumb
	.fpu neon

	.macro function name
	.text
	.global \name
	.type \name, %function
	.thumb_func
\name:
	.fnstart
	.endm

	.macro end name
	.fnend
	.size \name, . - \name
	.endm

/* The instruction of the ODROID-XU4 report, f9068a1f. */
function store16
	.save {r6, lr}
	push {r6, lr}
	.vsave {d8-d9}
	vpush {d8-d9}
	mov r6, r0
	vld1.8 {d8-d9}, [r1]
	vst1.8 {d8-d9}, [r6:64]
	vpop {d8-d9}
	pop {r6, pc}
end store16

/* Neighbours at one address, which a PC that is 4 too high would confuse. */
function swap_double
	vmov.f64 d1, d0
	vldr d0, [r0]
	vstr d1, [r0]
	bx lr
end swap_double

function load_pair
	ldrd r0, r1, [r0]
	bx lr
end load_pair

	.section .note.GNU-stack, "", %progbits
