# find_package(lpak) gives lpak::lpak (shared), lpak::static, and lpak::preload (the same API, and the shim).
get_filename_component(_lpak_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET lpak::lpak)
  add_library(lpak::lpak SHARED IMPORTED)
  add_library(lpak::static STATIC IMPORTED)
  add_library(lpak::preload SHARED IMPORTED)
  set_target_properties(lpak::lpak lpak::static lpak::preload PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_lpak_prefix}/include")
  set_target_properties(lpak::lpak PROPERTIES IMPORTED_LOCATION "${_lpak_prefix}/lib/liblpak.so")
  set_target_properties(lpak::static PROPERTIES
    IMPORTED_LOCATION "${_lpak_prefix}/lib/liblpak.a"
    INTERFACE_LINK_LIBRARIES "pthread;dl;m")
  set_target_properties(lpak::preload PROPERTIES IMPORTED_LOCATION "${_lpak_prefix}/lib/liblpak_preload.so")
endif()

unset(_lpak_prefix)
