//! Asking in generic code whether a type meets a bound.

/// Defines a function that tells so.
///
/// `Fuse` is documented to trust an iterator that is a `FusedIterator`. This one breaks that promise,
/// and makes it only where the bound holds. So the answer is never a wrong yes.
macro_rules! meets_bound {
    ($(#[$doc:meta])* $vis:vis $name:ident: $bound:path) => {
        $(#[$doc])*
        $vis fn $name<T: ?Sized>() -> bool {
            use std::marker::PhantomData;
            struct Resuming<T: ?Sized>(bool, PhantomData<T>);
            impl<T: ?Sized + $bound> std::iter::FusedIterator for Resuming<T> {}
            impl<T: ?Sized> Iterator for Resuming<T> {
                type Item = ();

                fn next(&mut self) -> Option<()> {
                    self.0 = !self.0;
                    if self.0 { None } else { Some(()) }
                }
            }
            let mut fused = Resuming::<T>(false, PhantomData).fuse();
            matches!((fused.next(), fused.next()), (None, Some(())))
        }
    };
}
pub(crate) use meets_bound;
