//! Buffers of values whose type is known only at run time.

#![allow(unsafe_code, reason = "type-erased memory")]

use super::{Panics, advise_huge_pages};
use std::alloc::{self, Layout};
use std::any::TypeId;
use std::cell::Cell;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr::{self, NonNull};

/// What it takes to store and drop one value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Item {
    pub id: TypeId,
    layout: Layout,
    drop: Option<unsafe fn(*mut u8)>,
}

impl Item {
    pub const fn of<T: 'static>() -> Self {
        unsafe fn drop<T>(value: *mut u8) {
            // SAFETY: `Buffer::drop_value` is given a live `T`.
            unsafe { value.cast::<T>().drop_in_place() }
        }
        let drop = if std::mem::needs_drop::<T>() { Some(drop::<T> as _) } else { None };
        Self { id: TypeId::of::<T>(), layout: Layout::new::<T>(), drop }
    }

    #[inline]
    pub fn needs_drop(&self) -> bool {
        self.drop.is_some()
    }

    #[inline]
    pub const fn size(&self) -> usize {
        self.layout.size()
    }

    pub fn align(&self) -> usize {
        self.layout.align()
    }
}

/// Aligned room for values. Its owner knows which rows are live, and drops them.
///
/// It hands out only raw pointers, so it can move its values through `&self`.
pub(crate) struct Buffer {
    block: Cell<Block>,
    pub item: Item,
}

#[derive(Clone, Copy)]
struct Block {
    data: NonNull<u8>,
    /// The size of the allocation.
    bytes: usize,
    /// How far into the allocation `data` is.
    lead: usize,
}

impl Buffer {
    /// A long buffer starts on a cache line, so that no vector load straddles two. The room for
    /// that is added here, since an allocator that is asked to align a block cannot grow it in
    /// place.
    const LINE: usize = 64;
    const LONG: usize = 2048;

    pub fn new(item: Item) -> Self {
        let aligned = NonNull::new(ptr::without_provenance_mut(item.layout.align()));
        let data = aligned.unwrap_or(NonNull::dangling());
        Self { block: Cell::new(Block { data, bytes: 0, lead: 0 }), item }
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        self.block.get().bytes
    }

    #[inline]
    fn room(&self) -> usize {
        self.bytes() - self.block.get().lead
    }

    fn layout(&self, bytes: usize) -> Layout {
        Layout::from_size_align(bytes, self.item.layout.align())
            .expect("a column cannot be larger than the address space")
    }

    /// Trades its memory for that of another buffer of the same type, which it gives back.
    pub fn replace(&self, other: Self) -> Self {
        assert_eq!(self.item.id, other.item.id);
        self.block.swap(&other.block);
        other
    }

    /// Makes room for `capacity` rows, and keeps the first `len`. It may move them.
    pub fn grow(&self, len: usize, capacity: usize) {
        let old = self.block.get();
        let needed = self.item.size().saturating_mul(capacity);
        if needed <= self.room() {
            return;
        }
        let padding = if needed < Self::LONG { 0 } else { Self::LINE };
        let new = self.layout(needed.saturating_add(padding));
        let kept = (len * self.item.size()).min(self.room());
        // SAFETY: `new` is not empty, and is larger than the old block, which is as `Drop` says.
        // The lead is within the room that was added for it, and keeps the items' alignment: both
        // alignments are powers of two.
        unsafe {
            let start = match old.bytes {
                0 => alloc::alloc(new),
                _ => alloc::realloc(self.start().sub(old.lead), self.layout(old.bytes), new.size()),
            };
            let start = NonNull::new(start).unwrap_or_else(|| alloc::handle_alloc_error(new));
            advise_huge_pages(start.as_ptr(), new.size());
            let lead = start.addr().get().wrapping_neg().checked_rem(padding).unwrap_or(0);
            if lead != old.lead {
                start.add(old.lead).copy_to(start.add(lead), kept);
            }
            self.block.set(Block { data: start.add(lead), bytes: new.size(), lead });
        }
    }

    /// Gives back the room past the first `len` rows. It may move them.
    pub fn shrink(&self, len: usize) {
        let kept = len * self.item.size();
        if kept + Self::LINE < self.bytes() {
            let smaller = Self::new(self.item);
            smaller.grow(0, len);
            // SAFETY: both blocks have room for that many bytes.
            unsafe { ptr::copy_nonoverlapping(self.start(), smaller.start(), kept) };
            self.replace(smaller);
        }
    }

    #[inline]
    pub fn start(&self) -> *mut u8 {
        self.block.get().data.as_ptr()
    }

    #[inline]
    pub fn at(&self, row: usize) -> *mut u8 {
        self.start().wrapping_add(row * self.item.size())
    }

    /// Moves the value of `row` to `onward`, if given, and that of `last` to `row`. Common sizes
    /// avoid a call to `memcpy`.
    ///
    /// # Safety
    /// Both rows are within the capacity, and `onward` is room for a value outside them.
    #[inline]
    pub unsafe fn swap_remove(&self, row: usize, last: usize, onward: Option<*mut u8>) {
        /// Copies `size` bytes, from one to two `N`s, as a piece from each end.
        #[inline]
        unsafe fn ends<const N: usize>(from: *const u8, to: *mut u8, size: usize) {
            // SAFETY: both pieces lie within `size`. The two values are the same, or lie apart.
            unsafe {
                ptr::copy(from, to, N);
                ptr::copy(from.add(size - N), to.add(size - N), N);
            }
        }
        let gap = self.at(row);
        let last = self.at(last);
        let size = self.item.size();
        macro_rules! both {
            ($copy:expr) => {{
                if let Some(onward) = onward {
                    $copy(gap, onward, size);
                }
                $copy(last, gap, size);
            }};
        }
        // SAFETY: every pointer is valid for `size` bytes.
        unsafe {
            match size {
                4..=8 => both!(ends::<4>),
                9..=16 => both!(ends::<8>),
                17..=32 => both!(ends::<16>),
                33..=64 => both!(ends::<32>),
                0 => {}
                _ => both!(ptr::copy::<u8>),
            }
        }
    }

    /// # Safety
    /// `value` is a live, aligned value of this buffer's type, and is not used again.
    #[inline]
    pub unsafe fn drop_value(&self, value: *mut u8, panics: &mut Panics) {
        if let Some(drop) = self.item.drop {
            // SAFETY: the caller's promise.
            panics.catch(|| unsafe { drop(value) });
        }
    }

    /// # Safety
    /// The first `len` rows are live, and are not used again.
    pub unsafe fn drop_rows(&self, len: usize, panics: &mut Panics) {
        if self.item.needs_drop() {
            // SAFETY: the caller's promise.
            (0..len).for_each(|row| unsafe { self.drop_value(self.at(row), panics) });
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let Block { bytes, lead, .. } = self.block.get();
        if bytes != 0 {
            // SAFETY: this is the block that `grow`, or the adopted `Vec`, allocated.
            unsafe { alloc::dealloc(self.start().sub(lead), self.layout(bytes)) }
        }
    }
}

/// Appends clones of the first list's values to the second.
pub(crate) type CloneInto = fn(&Values, &mut Values);

/// A `Vec` without its type.
pub struct Values {
    buffer: Buffer,
    len: usize,
}

impl Values {
    pub(crate) fn from_vec<T: 'static>(values: Vec<T>) -> Self {
        let mut values = ManuallyDrop::new(values);
        let item = const { Item::of::<T>() };
        // SAFETY: it takes over the vector's values and its memory.
        unsafe { Self::adopt(values.as_mut_ptr().cast(), values.len(), values.capacity(), item) }
    }

    /// # Safety
    /// These are the parts of a `Vec` of this type, which is not used again.
    #[inline]
    unsafe fn adopt(first: *mut u8, len: usize, capacity: usize, item: Item) -> Self {
        let data = NonNull::new(first).expect("a value's address");
        let block = Cell::new(Block { data, bytes: capacity * item.size(), lead: 0 });
        Self { buffer: Buffer { block, item }, len }
    }

    /// # Safety
    /// The first `len` rows are live, and nothing else owns them.
    pub(crate) unsafe fn from_buffer(buffer: Buffer, len: usize) -> Self {
        Self { buffer, len }
    }

    /// The caller takes over the live rows.
    pub(crate) fn into_buffer(mut self) -> Buffer {
        self.len = 0;
        let empty = Buffer::new(self.buffer.item);
        std::mem::replace(&mut self.buffer, empty)
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn item(&self) -> Item {
        self.buffer.item
    }

    #[inline]
    pub(crate) fn start(&self) -> *mut u8 {
        self.buffer.start()
    }

    /// # Panics
    /// If they are not `T`s.
    pub(crate) fn as_slice<T: 'static>(&self) -> &[T] {
        let start = self.start_of(const { TypeId::of::<T>() });
        // SAFETY: the first `len` rows are live `T`s.
        unsafe { std::slice::from_raw_parts(start.cast(), self.len) }
    }

    #[inline]
    fn start_of(&self, id: TypeId) -> *mut u8 {
        assert!(self.buffer.item.id == id, "the values are of another type");
        self.start()
    }

    pub(crate) fn as_mut_slice<T: 'static>(&mut self) -> &mut [T] {
        let start = self.start_of(const { TypeId::of::<T>() });
        // SAFETY: as above, and they are borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(start.cast(), self.len) }
    }

    /// The last value, which is a `T`.
    pub(crate) fn pop<T: 'static>(&mut self) -> Option<T> {
        let last: *const T = self.as_slice().last()?;
        self.len -= 1;
        // SAFETY: the row was live, and is now past the end.
        Some(unsafe { last.read() })
    }

    /// What `convert` makes of each value, which is a `T`.
    pub(crate) fn map<T: 'static, U: 'static>(mut self, convert: impl FnMut(T) -> U) -> Self {
        let last_first = Vec::from_iter(std::iter::from_fn(|| self.pop::<T>()));
        Self::from_vec(last_first.into_iter().rev().map(convert).collect())
    }

    /// Appends a clone of each value to a list of the same type.
    pub(crate) fn clone_into<T: Clone + 'static>(&self, list: &mut Self) {
        /// As arguments, the three are known to lie apart, so plain values are copied in one go.
        fn write<T: Clone>(values: &[T], room: &mut [MaybeUninit<T>], len: &mut usize) {
            let mut at = 0;
            while at < values.len() {
                room[at] = MaybeUninit::new(values[at].clone());
                (at, *len) = (at + 1, *len + 1);
            }
        }
        let room = list.room_for(TypeId::of::<T>(), self.len).cast();
        // SAFETY: the room was made, and is for this type.
        let room = unsafe { std::slice::from_raw_parts_mut(room, self.len) };
        write(self.as_slice::<T>(), room, &mut list.len);
    }

    /// `clone` is the type's [`Self::clone_into`].
    pub(crate) fn cloned(&self, clone: CloneInto) -> Self {
        let mut clones = Self::empty(self.item());
        clone(self, &mut clones);
        clones
    }

    /// Lets go of the values without dropping them, and keeps their memory.
    pub(crate) fn forget_all(&mut self) {
        self.len = 0;
    }

    /// Drops the values, every one even if some panic.
    pub(crate) fn clear(&mut self, panics: &mut Panics) {
        // SAFETY: the rows are live, and `len` forgets them.
        unsafe { self.buffer.drop_rows(std::mem::take(&mut self.len), panics) }
    }

    /// Moves values to the end.
    ///
    /// # Safety
    /// `count` live values of this type lie at `first`, and are not used again.
    pub(crate) unsafe fn append(&mut self, first: *const u8, count: usize) {
        self.reserve(count);
        // SAFETY: the caller's promise, and the room was made.
        unsafe {
            first.copy_to_nonoverlapping(self.buffer.at(self.len), count * self.item().size())
        };
        self.len += count;
    }

    /// Makes room for so many `T`s, and gives the way to append each.
    #[inline]
    pub(crate) fn appender<T: 'static>(&mut self, count: usize) -> impl FnMut(T) {
        self.room_for(const { TypeId::of::<T>() }, count);
        let end = self.len + count;
        move |value| {
            let value = ManuallyDrop::new(value);
            // SAFETY: the room was made, and is for this type.
            unsafe { self.take_row(end, size_of::<T>()).cast::<ManuallyDrop<T>>().write(value) };
        }
    }

    /// Counts the next row as live, and gives its address. There is room for `end` rows of this size.
    #[inline]
    fn take_row(&mut self, end: usize, size: usize) -> *mut u8 {
        assert!(self.len < end);
        self.len += 1;
        self.start().wrapping_add((self.len - 1) * size)
    }

    /// Makes room for more values of the type that has this id, and gives its address.
    fn room_for(&mut self, id: TypeId, count: usize) -> *mut u8 {
        assert_eq!(self.item().id, id);
        self.reserve(count);
        self.buffer.at(self.len)
    }

    #[inline]
    pub(crate) fn reserve(&mut self, additional: usize) {
        let len = self.len + additional;
        if self.buffer.room() < len * self.item().size() {
            self.buffer.grow(self.len, len.max(2 * self.len));
        }
    }

    /// Moves other values of the same type to the end.
    pub(crate) fn extend(&mut self, other: Self) {
        assert_eq!(self.item().id, other.item().id);
        let (count, buffer) = (other.len, other.into_buffer());
        // SAFETY: they are live, and `buffer` only frees its memory.
        unsafe { self.append(buffer.start(), count) };
    }

    pub(crate) fn empty(item: Item) -> Self {
        Self { buffer: Buffer::new(item), len: 0 }
    }

    /// Lends `len` values that lie side by side.
    ///
    /// # Safety
    /// They are live and of this type, and nothing writes them during the call.
    pub(crate) unsafe fn lend<R>(
        slice: (*mut u8, usize),
        item: Item,
        read: impl FnOnce(&Self) -> R,
    ) -> R {
        // SAFETY: the caller's promise.
        read(&*unsafe { Self::borrowed(slice, item) })
    }

    /// # Safety
    /// As for `lend`, while the result is used. It is never resized or dropped, and written only
    /// if nothing else uses the values.
    pub(crate) unsafe fn borrowed(
        (first, len): (*mut u8, usize),
        item: Item,
    ) -> ManuallyDrop<Self> {
        // SAFETY: it is never dropped, so it takes over nothing.
        ManuallyDrop::new(unsafe { Self::in_place(first, len, item) })
    }

    /// A list that owns `len` values, and not their memory.
    ///
    /// # Safety
    /// They are live and of this type. The memory outlives the list, which is never made to grow.
    #[inline]
    pub(crate) unsafe fn in_place(first: *mut u8, len: usize, item: Item) -> Self {
        // SAFETY: without a capacity, it frees no memory.
        unsafe { Self::adopt(first, len, 0, item) }
    }

    /// # Safety
    /// The first row holds a value now.
    pub(crate) unsafe fn adopt_one(&mut self) {
        self.len = 1;
    }

    /// Lets go of its only value, and gives that one's address.
    #[inline]
    pub(crate) fn release_one(&mut self) -> *mut u8 {
        assert_eq!(std::mem::take(&mut self.len), 1);
        self.start()
    }
}

impl Drop for Values {
    fn drop(&mut self) {
        if self.len > 0 {
            let mut panics = Panics::default();
            self.clear(&mut panics);
            panics.resume_unless_unwinding();
        }
    }
}
