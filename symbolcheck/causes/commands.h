/* Shell commands that mend an environment, in the words of the tool that made it. */
#ifndef GT_CAUSES_COMMANDS_H
#define GT_CAUSES_COMMANDS_H
#include "common/installed/packages.h"

enum gt_install {
	GT_INSTALL,
	GT_INSTALL_NEWER,
	GT_INSTALL_AGAIN,	/**< The same versions, and nothing that they need. */
	GT_INSTALL_FROM_SOURCE, /**< Built against what is installed. */
};

/** @p prefix and @p text as one word, quoted only if the shell needs that. */
char *gt_shell_word(const char *prefix, const char *text);

/**
 * The command that installs the NULL-terminated @p specs, such as "numpy<2", with the tool that
 * installed @p like. Both @p packages and @p like may be NULL.
 */
char *gt_command_install(struct gt_packages *packages, const struct gt_package *like,
			 enum gt_install how, const char *const *specs);
#define GT_SPECS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/** The command that installs @p package again, or a newer version of it. */
char *gt_command_renew(struct gt_packages *packages, const struct gt_package *package,
		       enum gt_install how);

/** The command that takes each of @p unwanted out of the list in a variable, by its real path. */
char *gt_command_remove_paths(const struct gt_rootfs *root, char **environment,
			      const char *variable, GPtrArray *unwanted);

/** The command that puts @p path first in a variable. */
char *gt_command_prepend_path(char **environment, const char *variable, const char *path);

/** "Run `COMMAND`." Takes ownership of @p command. */
char *gt_advise_command(char *command);

#endif
