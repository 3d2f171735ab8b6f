// The steps of the conjugate gradient method, for a matrix in compressed sparse rows.

kernel void multiply(global const uint *starts, global const uint *columns, global const double *values,
                     global const double *x, global double *y) {
    size_t row = get_global_id(0);
    double sum = 0;
    for (uint i = starts[row]; i < starts[row + 1]; i++) sum += values[i] * x[columns[i]];
    y[row] = sum;
}

// Each work-group leaves its share of the product.
kernel void dot_product(global const double *x, global const double *y, uint count, global double *shares) {
    size_t i = get_global_id(0);
    double share = work_group_reduce_add(i < count ? x[i] * y[i] : 0);
    if (get_local_id(0) == 0) shares[get_group_id(0)] = share;
}

// y = a x + b y
kernel void combine(double a, global const double *x, double b, global double *y) {
    size_t i = get_global_id(0);
    y[i] = a * x[i] + b * y[i];
}
