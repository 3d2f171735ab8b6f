// Saved with a byte order mark, CRLF and Latin-1: é
#define COUNT 3
