/* A load or store as gdb prints it, read as far as its alignment and its address. */
#ifndef GT_LOG_ASSEMBLY_H
#define GT_LOG_ASSEMBLY_H
#include "alignment/instruction/instruction.h"

/** The opcode of the result is 0. Its form is GT_FORM_UNKNOWN for any other instruction. */
struct gt_instruction gt_assembly_read(const char *text, bool is_64_bit);

/** The number of a general register such as "r3", "x19" or "sp"; or GT_NO_REGISTER. */
int gt_assembly_register(const char *name, bool is_64_bit);

#endif
