//! Hints to the processor and the kernel. None of them changes a result.

#![allow(unsafe_code, reason = "intrinsics and one system call")]

/// Runs `work`, compiled for AVX2 where the processor has it. Only what is inlined into `work`
/// gains. FMA stays off, so floats come out the same on both paths.
#[inline(always)]
pub(crate) fn with_widest_vectors<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(all(target_arch = "x86_64", not(target_feature = "avx2"), not(ecs_portable)))]
    if std::arch::is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        #[inline]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the processor has AVX2.
        return unsafe { with_avx2(work) };
    }
    work()
}

/// One of two values, without a branch. The hint is slower than a branch in a debug build.
#[inline]
pub(crate) fn pick<T>(first: bool, if_so: T, if_not: T) -> T {
    match (cfg!(debug_assertions), first) {
        (false, _) => std::hint::select_unpredictable(first, if_so, if_not),
        (true, true) => if_so,
        (true, false) => if_not,
    }
}

/// The top bit of each byte, the first lowest. The compiler does not find this instruction itself.
#[inline]
pub(crate) fn top_bits(bytes: &[u8; 16]) -> u16 {
    #[cfg(all(target_arch = "x86_64", not(ecs_portable)))]
    // SAFETY: it reads sixteen bytes, and SSE2 is part of x86-64.
    unsafe {
        use std::arch::x86_64::{_mm_loadu_si128, _mm_movemask_epi8};
        _mm_movemask_epi8(_mm_loadu_si128(bytes.as_ptr().cast())) as u16
    }
    #[cfg(not(all(target_arch = "x86_64", not(ecs_portable))))]
    (0..16).fold(0, |bits, at| bits | u16::from(bytes[at] >> 7) << at)
}

/// Starts loading the cache line at `address`, which may dangle.
#[inline]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(all(target_arch = "x86_64", not(ecs_portable)))]
    // SAFETY: a prefetch never faults, and SSE is part of x86-64.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    let _ = address;
}

pub(crate) const CACHE_LINE: usize = 64;

/// [`prefetch`] for each line of a value.
#[inline]
pub(crate) fn prefetch_all<T>(value: *const T) {
    let start = value.cast::<u8>();
    (0..size_of::<T>().div_ceil(CACHE_LINE))
        .for_each(|line| prefetch(start.wrapping_add(CACHE_LINE * line)));
}

/// Asks for a large block to be backed by huge pages, which saves page faults and TLB misses.
#[inline]
pub(crate) fn advise_huge_pages(start: *const u8, bytes: usize) {
    #[cfg(all(target_os = "linux", not(miri)))]
    if bytes >= 2 << 20 {
        // SAFETY: neither call changes memory. The advice covers whole pages, so that the block
        // stays one mapping, which the allocator can grow without a copy.
        unsafe {
            let lead = start.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let page = start.wrapping_sub(lead).cast_mut();
            libc::madvise(page.cast(), bytes + lead, libc::MADV_HUGEPAGE);
        }
    }
    let _ = (start, bytes);
}

/// [`Vec::reserve`] for vectors that may grow to megabytes.
#[inline]
pub(crate) fn reserve_large<T>(vector: &mut Vec<T>, additional: usize) {
    if vector.capacity() - vector.len() < additional {
        grow(vector, additional.max((2 * vector.capacity()).max(4) - vector.len()));
    }
}

/// [`reserve_large`] that grows by a sixteenth, for vectors whose size is a promise.
#[inline]
pub(crate) fn reserve_tight<T>(vector: &mut Vec<T>, additional: usize) {
    if vector.capacity() - vector.len() < additional {
        grow(vector, additional.max(vector.len() / 16));
    }
}

#[cold]
fn grow<T>(vector: &mut Vec<T>, additional: usize) {
    vector.reserve_exact(additional);
    advise_huge_pages(vector.as_ptr().cast(), bytes_of(vector));
}

/// What a vector has allocated.
#[allow(clippy::ptr_arg, reason = "a slice has no capacity")]
pub(crate) fn bytes_of<T>(vector: &Vec<T>) -> usize {
    vector.capacity() * size_of::<T>()
}

/// Empties a buffer, and frees it if its last use was far below its size.
#[inline]
pub(crate) fn recycle<T>(buffer: &mut Vec<T>) {
    if buffer.capacity() > 4096 && buffer.len() < buffer.capacity() / 16 {
        *buffer = Vec::new();
    }
    buffer.clear();
}
