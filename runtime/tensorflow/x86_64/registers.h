/* All that the calling convention can pass, as parameters of a C function. */
#ifndef GT_TFPROBE_REGISTERS_H
#define GT_TFPROBE_REGISTERS_H

#define GT_TFPROBE_ALL_PARAMETERS                                                                  \
	uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, double s,          \
		double t, double u, double v, double w, double x, double y, double z,              \
		struct gt_tfprobe_stack_arguments stack

#endif
