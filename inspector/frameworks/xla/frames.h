#ifndef GT_FRAMEWORKS_XLA_FRAMES_H
#define GT_FRAMEWORKS_XLA_FRAMES_H
#include "inspector/frameworks/framework.h"

/** Rows for the table of a framework that is built on XLA and on Eigen's thread pools. */
// clang-format off
#define GT_XLA_FRAMES \
	{ GT_FRAME_POOL_LOOP, GT_GLOBS("Eigen::*ThreadPool*::WorkerLoop") }, \
	{ GT_FRAME_POOL_IDLE, GT_GLOBS("Eigen::*::WaitForWork", "Eigen::EventCount::CommitWait", \
				       "Eigen::EventCount::Park") }, \
	{ GT_FRAME_INTERNAL, GT_GLOBS("xla::*::Compile*", "xla::HloPass*"), .activity = "compiling" }
// clang-format on

#endif
