//! 4194304 256
constant uchar needle[6] = {'?', 'a', 'n', 'e', 'c', 'l'};

kernel void run(global uint *out, global const uchar *in) {
    size_t start = get_global_id(0);
    int matched = 0;
    while (matched < 6 && in[start + matched] == needle[matched]) matched++;
    if (matched >= 2) atomic_inc(out + matched);
}
