# The licences of what is linked into the programs, in the build's licenses/ and installed.
# NOTICES.md names the Debian packages, whose own copyright files are the texts.
set(notices ${PROJECT_SOURCE_DIR}/NOTICES.md)
set(licenses ${PROJECT_BINARY_DIR}/licenses)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${notices})
file(REMOVE_RECURSE ${licenses})
file(COPY ${notices} DESTINATION ${licenses})

# Other systems keep the texts elsewhere. Builds that we hand out are made on Debian.
find_program(DPKG_QUERY dpkg-query)
if(DPKG_QUERY)
	file(STRINGS ${notices} packages REGEX "^\\| `")
	if(NOT GT_STATIC)
		list(FILTER packages INCLUDE REGEX "every build")
	endif()
	list(TRANSFORM packages REPLACE "^\\| `([^`]+)`.*" "\\1")
	foreach(package ${packages})
		if(EXISTS /usr/share/doc/${package}/copyright)
			configure_file(/usr/share/doc/${package}/copyright ${licenses}/${package}.txt COPYONLY)
		else()
			message(WARNING "The licence of ${package} is not installed, so this build lacks it")
		endif()
	endforeach()
	execute_process(OUTPUT_FILE ${licenses}/sources.txt ERROR_QUIET COMMAND
		${DPKG_QUERY} --show "--showformat=\${source:Package}=\${source:Version}\n" ${packages})
	# The copyright files point to these, and do not repeat them.
	file(GLOB common /usr/share/common-licenses/*GPL-* /usr/share/common-licenses/Apache-2.0)
	file(COPY ${common} DESTINATION ${licenses}/common-licenses)
endif()

install(FILES ${notices} TYPE DOC)
install(DIRECTORY ${licenses} TYPE DOC PATTERN NOTICES.md EXCLUDE)
if(SKBUILD)
	install(DIRECTORY ${licenses} DESTINATION ${SKBUILD_METADATA_DIR} PATTERN NOTICES.md EXCLUDE)
endif()
