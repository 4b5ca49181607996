/* An input that stands for several files. A line "=== PATH" starts each, after a line break. */
#ifndef GT_FUZZ_FILES_H
#define GT_FUZZ_FILES_H
#include "common/rootfs/tree.h"
#include "tests/fuzz/fuzz.h"

/** An empty tree, which lasts until the next call of either function. */
struct gt_tree *empty_tree(void);

/** A tree that holds the files of @p input. */
struct gt_tree *input_as_files(struct input input);

#endif
