# Dependency checks that stop with the name of the Debian package to install.

# DS_MISSING(what, package)
AC_DEFUN([DS_MISSING], [AC_MSG_ERROR([$1 is missing: install the Debian package $2])])

# DS_REQUIRE_PROGRAM(variable, program, package)
AC_DEFUN([DS_REQUIRE_PROGRAM], [
AC_ARG_VAR([$1], [path of $2])
AC_PATH_PROG([$1], [$2], [], [$PATH:/usr/sbin:/sbin])
test -n "$$1" || DS_MISSING([$2], [$3])])

# DS_REQUIRE_MODULE(pkg-config module, package)
AC_DEFUN([DS_REQUIRE_MODULE], [
AC_MSG_CHECKING([for $1])
$PKG_CONFIG --exists "$1" || DS_MISSING([$1], [$2])
AC_MSG_RESULT([yes])
AC_SUBST([LIBRARY_CFLAGS], ["$LIBRARY_CFLAGS $($PKG_CONFIG --cflags-only-I "$1")"])
AC_SUBST([LIBRARY_LIBS], ["$LIBRARY_LIBS $($PKG_CONFIG --libs "$1")"])])

# DS_REQUIRE_LIBRARY(header, library, function, package)
# Stays out of LIBS, because the agent must link nothing but libc.
AC_DEFUN([DS_REQUIRE_LIBRARY], [
AC_CHECK_HEADER([$1], [], [DS_MISSING([$1], [$4])])
AC_CHECK_LIB([$2], [$3], [LIBRARY_LIBS="$LIBRARY_LIBS -l$2"], [DS_MISSING([lib$2], [$4])])])
