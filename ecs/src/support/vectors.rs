//! Running the library's own loops with the widest vectors that the processor has.

#![allow(unsafe_code, reason = "calls code that needs processor features")]

/// Vectors that this processor has. Unlike [`with_widest_vectors`](super::with_widest_vectors) they
/// go up to AVX-512, as the third copy of a loop is too dear only where users write the loops.
#[derive(Clone, Copy)]
pub(crate) struct Vectors(Width);

#[derive(Clone, Copy)]
enum Width {
    Portable,
    #[cfg(all(target_arch = "x86_64", not(ecs_portable)))]
    Avx2,
    #[cfg(all(target_arch = "x86_64", not(ecs_portable)))]
    Avx512,
}

impl Vectors {
    pub fn widest() -> Self {
        #[cfg(all(target_arch = "x86_64", not(ecs_portable)))]
        {
            macro_rules! has {
                ($($feature:tt)*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
            }
            if has!("avx2" "bmi1" "bmi2" "lzcnt" "popcnt") {
                // The processors that slow their clock for AVX-512 are those from before VBMI2.
                let is_wide = has!("avx512f" "avx512bw" "avx512dq" "avx512vl" "avx512vbmi2");
                return Self(if is_wide { Width::Avx512 } else { Width::Avx2 });
            }
        }
        Self(Width::Portable)
    }

    /// Runs `work` out of line. Only what is inlined into it gains. The compiler never fuses a product
    /// and a sum, so floats come out the same at each width. The two arguments stay in registers, as
    /// what a closure captures does not.
    #[inline(always)]
    pub fn run<A, B, R>(self, (a, b): (A, B), work: impl FnOnce(A, B) -> R) -> R {
        #[cfg_attr(all(target_arch = "x86_64", not(ecs_portable)), cold)]
        #[inline(never)]
        fn portable<A, B, R>(a: A, b: B, work: impl FnOnce(A, B) -> R) -> R {
            work(a, b)
        }

        #[cfg(all(target_arch = "x86_64", not(ecs_portable)))]
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn avx2<A, B, R>(a: A, b: B, work: impl FnOnce(A, B) -> R) -> R {
            work(a, b)
        }

        #[cfg(all(target_arch = "x86_64", not(ecs_portable)))]
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,bmi1,bmi2,lzcnt,popcnt")]
        fn avx512<A, B, R>(a: A, b: B, work: impl FnOnce(A, B) -> R) -> R {
            work(a, b)
        }

        match self.0 {
            Width::Portable => portable(a, b, work),
            // SAFETY: `widest` has found these features.
            #[cfg(all(target_arch = "x86_64", not(ecs_portable)))]
            Width::Avx2 => unsafe { avx2(a, b, work) },
            // SAFETY: the same.
            #[cfg(all(target_arch = "x86_64", not(ecs_portable)))]
            Width::Avx512 => unsafe { avx512(a, b, work) },
        }
    }
}
