// An input of the recording target: the files of a few recordings, with a separator between them.
#pragma once

#define MOST_RECORDINGS 4
#define SEPARATOR '\f'
