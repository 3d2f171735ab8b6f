leaf
