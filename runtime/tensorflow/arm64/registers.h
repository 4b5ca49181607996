/* What registers.S and forward.c must agree on. The offsets are in a gt_tfprobe_invocation. */
#ifndef GT_TFPROBE_REGISTERS_H
#define GT_TFPROBE_REGISTERS_H

#define GT_AT_WORDS 8
#define GT_AT_REALS 72
#define GT_AT_STACK 136
#define GT_AT_RESULT_PLACE 160
#define GT_INVOCATION_BYTES 176 /* Rounded up, to keep the stack aligned. */
#define GT_STACK_BYTES 192
#define GT_STUBS 64
#define GT_STUB_BYTES 12

#endif
