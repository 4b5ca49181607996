# `cpack` in the build directory makes a Debian package.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The graphtop developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "find out why a graph runtime hangs or will not start")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
	"graphtop explains a hung TensorFlow job, opcheck a plugin that will not load,
aligntrap a bus error on ARM, and boardcheck an image that will not run on a board.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS qemu-user-static)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The libraries for guests link against the cross compilers' C libraries, which lie here.
list(TRANSFORM GT_GUEST_TRIPLETS REPLACE ".+" "/usr/\\0/lib"
	OUTPUT_VARIABLE CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS)
set(CPACK_STRIP_FILES ON)
include(CPack)
