/*
 * How a trial talks with its agent inside the runtime: through files in one directory.
 *
 * "request" is a row of orders, each a letter, an argument and a NUL. The agent writes files named
 * N.WHAT, where N is 0 for the runtime itself and counts plugins from 1.
 */
#ifndef GT_AGENT_H
#define GT_AGENT_H

#define GT_AGENT_LIBRARY "graphtop-agent"
#define GT_AGENT_DIRECTORY "GRAPHTOP_AGENT_DIR"

enum gt_agent_order {
	GT_AGENT_IMPORT = 'i',	    /**< Python statements to run. */
	GT_AGENT_OPEN = 'o',	    /**< A library of the runtime. */
	GT_AGENT_OPEN_GLOBAL = 'g', /**< A library to open with RTLD_GLOBAL. */
	GT_AGENT_FIND = 'f',	    /**< A library that may hold the C API, if it is loaded. */
	GT_AGENT_READY = 'r',	    /**< The start is done. Gives the seconds for each plugin. */
	GT_AGENT_LOAD = 'l',	    /**< A plugin. */
	GT_AGENT_LOAD_ALONE = 'a',  /**< A plugin, in a copy of the process. */
	GT_AGENT_DESCRIBE = 'd',    /**< Open a session, and write facts. Counts as a plugin. */
};

#define GT_AGENT_BEGAN "began"	   /**< Empty. */
#define GT_AGENT_RESULT "result"   /**< Empty on success, or the runtime's message. */
#define GT_AGENT_OPS "ops"	   /**< A serialized OpList. */
#define GT_AGENT_KERNELS "kernels" /**< A serialized KernelList. */
#define GT_AGENT_FACTS "facts"	   /**< Lines of a key below, a space and a value. */
#define GT_AGENT_STATUS "status"   /**< How the copy of the process ended: an int. */
#define GT_AGENT_LOG "log"	   /**< What that copy printed. */

#define GT_FACT_VERSION "version"
#define GT_FACT_DEVICE "device" /**< Its full name; one line for each device. */
#define GT_FACT_ONEDNN "onednn" /**< This and the next are 1 or 0. */
#define GT_FACT_IGNORES_UNKNOWN_ATTRS "ignores-unknown-attrs"
#define GT_FACT_XLA_REFUSAL "xla-refusal" /**< A line of what a bad XlaCallModule was told. */

#endif
