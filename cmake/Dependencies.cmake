# Third-party libraries, as imported targets. scripts/packages.txt names their Debian packages.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(glib REQUIRED IMPORTED_TARGET glib-2.0>=2.74)
pkg_check_modules(gio REQUIRED IMPORTED_TARGET gio-2.0)
pkg_check_modules(cjson REQUIRED IMPORTED_TARGET libcjson)
pkg_check_modules(pq REQUIRED IMPORTED_TARGET libpq>=14)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl>=7.87)
pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET rdkafka>=1.9)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(secret REQUIRED IMPORTED_TARGET libsecret-1)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.75)

# One LLVM serves the indexer and the sandbox's compiler, so that both read a header alike.
file(GLOB llvm_roots /usr/lib/llvm-1[7-9] /usr/lib/llvm-[2-9][0-9] /usr/lib64/llvm[12][0-9])
list(SORT llvm_roots ORDER DESCENDING)
find_path(LLVM_ROOT include/clang-c/Index.h HINTS /usr/lib/llvm-19 ${llvm_roots} /usr REQUIRED)
find_library(LIBCLANG_LIBRARY clang HINTS ${LLVM_ROOT}/lib REQUIRED)
add_library(libclang INTERFACE)
target_include_directories(libclang SYSTEM INTERFACE ${LLVM_ROOT}/include)
target_link_libraries(libclang INTERFACE ${LIBCLANG_LIBRARY})
add_compile_definitions(SHERPA_LLVM_BIN="${LLVM_ROOT}/bin")
