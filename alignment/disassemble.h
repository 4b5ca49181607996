#ifndef GT_DISASSEMBLE_H
#define GT_DISASSEMBLE_H
#include "alignment/instruction/instruction.h"

/** The assembly text, such as `vst1.8 {d8-d9}, [r6:64]`. The caller frees it. */
char *gt_instruction_text(const struct gt_instruction *instruction);

/** The opcode in hex, as the kernel prints it. The caller frees it. */
char *gt_instruction_opcode(const struct gt_instruction *instruction);

/** "ARM", "Thumb", "Thumb-2" or "A64". */
const char *gt_instruction_set_name(const struct gt_instruction *instruction);

#endif
