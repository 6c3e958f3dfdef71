# lpak_add_pack(TARGET [OUTPUT FILE] [BASE FOLDER] [ROOTS ROOT...] [OPTIONS FLAG...])
#
# A target, built by default, that packs again when an asset is changed, added or removed.
#
#   OUTPUT   from the current binary folder [TARGET.lpak]
#   BASE     where the roots are and their names start, from the current source folder [that folder]
#   ROOTS    the folders and files to pack [assets]
#   OPTIONS  more flags for lpak pack, such as --compress. Their paths start at BASE
cmake_policy(PUSH)
if(POLICY CMP0116)
  cmake_policy(SET CMP0116 NEW)
endif()

function(lpak_add_pack target)
  cmake_parse_arguments(PARSE_ARGV 1 pack "" "OUTPUT;BASE" "ROOTS;OPTIONS")
  if(DEFINED pack_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "lpak_add_pack does not know ${pack_UNPARSED_ARGUMENTS} (folders go after ROOTS)")
  elseif(CMAKE_VERSION VERSION_LESS 3.21)
    message(FATAL_ERROR "lpak_add_pack needs CMake 3.21")
  elseif(NOT LPAK_TOOL)
    message(FATAL_ERROR "lpak_add_pack cannot find the lpak command; set LPAK_TOOL to its path")
  endif()
  if(NOT DEFINED pack_OUTPUT)
    set(pack_OUTPUT "${target}.lpak")
  endif()
  get_filename_component(output "${pack_OUTPUT}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  get_filename_component(folder "${output}" DIRECTORY)
  get_filename_component(base "./${pack_BASE}" ABSOLUTE)
  if(IS_ABSOLUTE "${pack_BASE}")
    set(base "${pack_BASE}")
  endif()
  set(depfile "${CMAKE_CURRENT_BINARY_DIR}/${target}.lpak.d")
  # lpak leaves a pack untouched if it comes out the same, and only Ninja remembers that it has tried.
  set(touch)
  if(NOT CMAKE_GENERATOR MATCHES Ninja)
    set(touch COMMAND "${CMAKE_COMMAND}" -E touch "${output}")
  endif()
  add_custom_command(OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
    COMMAND lpak::tool pack -o "${output}" --depfile "${depfile}" ${pack_OPTIONS} -- ${pack_ROOTS}
    ${touch}
    DEPENDS "${LPAK_TOOL}"
    DEPFILE "${depfile}"
    WORKING_DIRECTORY "${base}"
    COMMENT "Packing ${pack_OUTPUT}"
    VERBATIM)
  add_custom_target(${target} ALL DEPENDS "${output}")
endfunction()

cmake_policy(POP)
