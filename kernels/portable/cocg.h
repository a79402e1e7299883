/* COCG. An item is a complex number, whose two parts lie side by side. */

/* The sum of u v, without conjugation: its real part, and then its imaginary part. */
KERNEL(cocg_dot) {
    BEGIN_KERNEL;
    READS(real, u, 0);
    READS(real, v, 1);
    real re = 0;
    real im = 0;
    FOR_EACH_ROW_SUMMING (i, re, im) {
        const int64_t k = 2 * (int64_t)i;
        re += u[k] * v[k] - u[k + 1] * v[k + 1];
        im += u[k] * v[k + 1] + u[k + 1] * v[k];
    }
    STORE_SUM(0, re);
    STORE_SUM(1, im);
}

/* x += alpha p;  r -= alpha q;  with the sum of |r|^2, twice. */
KERNEL(cocg_update) {
    BEGIN_KERNEL;
    WRITES(real, x, 0);
    WRITES(real, r, 1);
    READS(real, p, 2);
    READS(real, q, 3);
    const real alpha_re = scalars[S_ALPHA];
    const real alpha_im = scalars[S_ALPHA_IMAGINARY];
    real r_r = 0;
    FOR_EACH_ROW_SUMMING (i, r_r) {
        const int64_t k = 2 * (int64_t)i;
        const real re = r[k] - (alpha_re * q[k] - alpha_im * q[k + 1]);
        const real im = r[k + 1] - (alpha_re * q[k + 1] + alpha_im * q[k]);
        const real x_re = x[k] + (alpha_re * p[k] - alpha_im * p[k + 1]);
        const real x_im = x[k + 1] + (alpha_re * p[k + 1] + alpha_im * p[k]);
        x[k] = x_re;
        x[k + 1] = x_im;
        r[k] = re;
        r[k + 1] = im;
        r_r += re * re + im * im;
    }
    STORE_SUM(0, r_r);
    STORE_SUM(1, r_r);
}

/* p = z + beta p */
KERNEL(cocg_direction) {
    BEGIN_KERNEL;
    WRITES(real, p, 0);
    READS(real, z, 1);
    const real beta_re = scalars[S_BETA];
    const real beta_im = scalars[S_BETA_IMAGINARY];
    FOR_EACH_ROW (i) {
        const int64_t k = 2 * (int64_t)i;
        const real re = z[k] + (beta_re * p[k] - beta_im * p[k + 1]);
        const real im = z[k + 1] + (beta_re * p[k + 1] + beta_im * p[k]);
        p[k] = re;
        p[k + 1] = im;
    }
}
