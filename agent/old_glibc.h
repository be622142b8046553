// Included ahead of each of the agent's files, so that it loads into JVMs on glibc 2.17.
//
// glibc 2.34 moved these from libpthread and libdl, which every JVM has loaded, into libc. A
// reference without a version finds them in either place.
#pragma once

#ifndef __ASSEMBLER__

#define DS_UNVERSIONED(name) __asm__(".symver " #name "," #name "@")

DS_UNVERSIONED(dlopen);
DS_UNVERSIONED(dlsym);
DS_UNVERSIONED(dladdr);
DS_UNVERSIONED(pthread_attr_setstacksize);
DS_UNVERSIONED(pthread_create);
DS_UNVERSIONED(pthread_getcpuclockid);
DS_UNVERSIONED(pthread_setname_np);
DS_UNVERSIONED(pthread_sigmask);
#endif
