# find_package(PhysFS CONFIG) gives PhysFS::PhysFS (shared) and PhysFS::PhysFS-static.
get_filename_component(_physfs_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET PhysFS::PhysFS)
  add_library(PhysFS::PhysFS SHARED IMPORTED)
  add_library(PhysFS::PhysFS-static STATIC IMPORTED)
  set_target_properties(PhysFS::PhysFS PhysFS::PhysFS-static PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_physfs_prefix}/include")
  if(WIN32)
    set_target_properties(PhysFS::PhysFS PROPERTIES
      IMPORTED_LOCATION "${_physfs_prefix}/bin/physfs.dll"
      IMPORTED_IMPLIB "${_physfs_prefix}/lib/physfs.lib")
  else()
    set_target_properties(PhysFS::PhysFS PROPERTIES
      IMPORTED_LOCATION "${_physfs_prefix}/lib/libphysfs.so.1"
      IMPORTED_SONAME libphysfs.so.1)
  endif()
  string(REPLACE " " ";" _physfs_system_libraries "@SYSTEM_LIBRARIES@")
  set_target_properties(PhysFS::PhysFS-static PROPERTIES
    IMPORTED_LOCATION "${_physfs_prefix}/lib/libphysfs.a"
    INTERFACE_LINK_LIBRARIES "${_physfs_system_libraries}")
endif()

unset(_physfs_prefix)
unset(_physfs_system_libraries)
