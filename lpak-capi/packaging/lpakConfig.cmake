# find_package(lpak) gives lpak::lpak (shared), lpak::static, and on Linux lpak::preload (the same API, and the shim).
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

unset(_lpak_prefix)
unset(_lpak_system_libraries)
