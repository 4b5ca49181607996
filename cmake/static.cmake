# Programs that run on a board whatever libraries it has.
set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
list(APPEND PKG_CONFIG_EXECUTABLE --static)
string(APPEND CMAKE_EXE_LINKER_FLAGS " -static -Wl,--gc-sections")
# libdw needs libbz2 too, but its pkg-config file does not say so.
string(APPEND CMAKE_C_LINK_EXECUTABLE " -lbz2")
