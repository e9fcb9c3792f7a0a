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
            struct Resuming<T: ?Sized>(Option<()>, PhantomData<T>);
            impl<T: ?Sized + $bound> std::iter::FusedIterator for Resuming<T> {}
            impl<T: ?Sized> Iterator for Resuming<T> {
                type Item = ();

                fn next(&mut self) -> Option<()> {
                    self.0.replace(())
                }
            }
            let mut fused = Resuming::<T>(None, PhantomData).fuse();
            fused.next();
            fused.next().is_some()
        }
    };
}
pub(crate) use meets_bound;
