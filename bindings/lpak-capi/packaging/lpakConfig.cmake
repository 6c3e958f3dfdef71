# find_package(lpak) gives lpak::lpak (shared), lpak::static, and on Linux lpak::preload (the same API, and the shim).
# It also gives the command as lpak::tool, and lpak_add_pack.
get_filename_component(_lpak_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET lpak::lpak)
  add_library(lpak::lpak SHARED IMPORTED)
  add_library(lpak::static STATIC IMPORTED)
  set_target_properties(lpak::lpak lpak::static PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_lpak_prefix}/include")
  string(REPLACE " " ";" _lpak_system_libraries "@SYSTEM_LIBRARIES@")
  set_target_properties(lpak::static PROPERTIES
    IMPORTED_LOCATION "${_lpak_prefix}/lib/liblpak.a"
    INTERFACE_LINK_LIBRARIES "${_lpak_system_libraries}")
  if(WIN32)
    set_target_properties(lpak::lpak PROPERTIES
      IMPORTED_LOCATION "${_lpak_prefix}/bin/lpak.dll"
      IMPORTED_IMPLIB "${_lpak_prefix}/lib/lpak.lib")
  else()
    set_target_properties(lpak::lpak PROPERTIES IMPORTED_LOCATION "${_lpak_prefix}/lib/liblpak.so")
    add_library(lpak::preload SHARED IMPORTED)
    set_target_properties(lpak::preload PROPERTIES
      IMPORTED_LOCATION "${_lpak_prefix}/lib/liblpak_preload.so"
      INTERFACE_INCLUDE_DIRECTORIES "${_lpak_prefix}/include")
  endif()
endif()

if(NOT TARGET lpak::tool)
  # When cross-compiling, this installation's own command may not run here.
  if(NOT CMAKE_CROSSCOMPILING)
    find_program(LPAK_TOOL lpak PATHS "${_lpak_prefix}/bin" NO_DEFAULT_PATH)
  endif()
  find_program(LPAK_TOOL lpak PATHS ENV PATH NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH DOC "The lpak command for this machine")
  add_executable(lpak::tool IMPORTED)
  set_target_properties(lpak::tool PROPERTIES IMPORTED_LOCATION "${LPAK_TOOL}")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/lpakAddPack.cmake")

unset(_lpak_prefix)
unset(_lpak_system_libraries)
