boardcheck(1)

# NAME

boardcheck - tell whether an image's ML stack will run on a board

# SYNOPSIS

*boardcheck* *--board* _BOARD_ [_OPTION_]... _IMAGE_

*boardcheck* *--this-board* [_OPTION_]...

*boardcheck profile* [_BOARD_]

# DESCRIPTION

*boardcheck* checks every program and library of _IMAGE_ against a board, and then the runtime,
plugins and models that are named. It needs no root, mounts nothing, and leaves _IMAGE_ as it is.
_IMAGE_ is a directory, a tar or cpio archive, a squashfs or ext4 file system, a disk with an MBR or
GPT, or a container image in the layout of the OCI or of *docker save*. Any of the files may be compressed.

*boardcheck profile* prints the profile of the machine that it runs on, or of a built-in board.

# OPTIONS

*--board* _BOARD_
	A profile's file, or imx6, jetson-nano, jetson-orin, odroid-xu4, rpi-zero, rpi-zero2, rpi3, rpi4 or rpi5.

*--this-board*
	Check the running system instead: its /bin, /sbin, /lib, /usr and /opt, what it does with
	unaligned accesses, and whether *graphtop*(1) could attach. Implies *--run*, but for its imports.

*--partition* _N_
	The partition to check, if a disk has several root file systems.

*--platform* _PLATFORM_
	The platform, such as linux/arm/v7, or the tag to check, if a container image has several.
	The default is the best platform that the board runs.

*--check* _PATH_
	Check only this file or directory of the image, and all that it needs. May be repeated.

*--against* _RUNTIME_
	A Python, prefix, package, library or program in the image. With *--plugin* or *--model*, the
	default is its python3.

*--env* _NAME_=_VALUE_
	A variable that the image's programs start with, such as LD_LIBRARY_PATH. May be repeated.

*--plugin* _SO_
	A plugin in the image, or a directory of them, that must load into the runtime. May be repeated.

*--model* _FILE_
	A TensorFlow, LiteRT or ONNX model on this machine that must have all its kernels. It needs *--run* or
	*--registry*. May be repeated.

*--registry* _FILE_
	What *graphtop registry* saved of the image's runtime.

*--run*
	Also start the runtime, load the plugins, read the registry and import each Python package
	that has extensions, under qemu-user with the board's processor. This runs the image's code with your rights: qemu-user is no sandbox.

*--smoke* _COMMAND_
	Also run this under *aligntrap*(1). It is split into words as a shell would, but no shell runs
	it. Implies *--run*, but for its imports. May be repeated.

*--timeout* _SECONDS_
	The limit for the runtime's start, each plugin and each command: 600, or 60 with *--this-board*.

*--baseline* _REPORT_
	Fail only on findings and files that this earlier output of *--json* does not have.

*--junit* _FILE_, *--sarif* _FILE_
	Also write that report. In JUnit, each check is a test and each gap a skipped test.

*--strict*
	Exit 1 for warnings too.

*--json*
	Print one JSON object.

*--help*, *--version*
	Print the usage, or the version.

# ENVIRONMENT

*NO_COLOR*
	If not empty, no colour is used. There is none outside a terminal either.

*TMPDIR*
	Where an image is unpacked, into a private directory that is removed afterwards.

# EXIT STATUS

[[ *0*
:[ It passes.
|  *1*
:  There is a new error.
|  *2*
:  Bad usage.
|  *3*
:  The image or another file could not be read.
|  *4*
:  No error, but the report has a gap.

# SEE ALSO

*opcheck*(1), *aligntrap*(1), *graphtop*(1), and docs/boardcheck.md for the checks and the formats.
