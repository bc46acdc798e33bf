# What differs between Linux and macOS: the linker's flags, and the names of some libraries.

if(APPLE)
  add_link_options(LINKER:-dead_strip)
  set(xpk_runtime_options "")
  # Homebrew's static libraries need many others, so the shared ones are taken.
  set(xpk_library_suffix .dylib)
  set(xpk_curses_libraries ncurses)
  set(xpk_archive_libraries archive)
  set(xpk_http_library llhttp)
else()
  add_link_options(LINKER:--gc-sections LINKER:--as-needed)
  # Loading libstdc++ would take longer than most commands do. With -static-pie, g++ 12 takes the
  # other two flags as a reason to load the C library after all.
  set(xpk_runtime_options "$<IF:$<BOOL:${XPK_STATIC}>,-static-pie,-static-libstdc++;-static-libgcc>")
  set(xpk_library_suffix .a)
  set(ZLIB_USE_STATIC_LIBS ON)
  set(xpk_curses_libraries ncurses tinfo)
  # Plain tar files need none of the compression libraries that the rest of libarchive does.
  set(xpk_archive_libraries archive acl)
  set(xpk_http_library http_parser)
endif()
