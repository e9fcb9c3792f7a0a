//! One deserializer that stands for every format.
//!
//! A type's `Deserialize` is compiled once, for [`Input`], which turns each call into a [`Request`]
//! to a [`Source`]. Every value passes through it, so it is also where a file is checked for what
//! serde would lose in silence: a field that the type lacks, a repeated key, a number out of range.

/// Calls a macro with the name, type, request and visit of each kind of number.
macro_rules! with_numbers {
    ($macro:ident) => {
        $macro! {
            I8 i8 deserialize_i8 visit_i8         U8 u8 deserialize_u8 visit_u8
            I16 i16 deserialize_i16 visit_i16     U16 u16 deserialize_u16 visit_u16
            I32 i32 deserialize_i32 visit_i32     U32 u32 deserialize_u32 visit_u32
            I64 i64 deserialize_i64 visit_i64     U64 u64 deserialize_u64 visit_u64
            I128 i128 deserialize_i128 visit_i128 U128 u128 deserialize_u128 visit_u128
            F32 f32 deserialize_f32 visit_f32     F64 f64 deserialize_f64 visit_f64
        }
    };
}
pub(crate) use with_numbers;

/// Calls a macro with each request that stands for a method of `Deserializer` and no more: its name,
/// that method, and the method of `Input` that knows the answers which it can have.
macro_rules! with_requests {
    ($macro:ident) => {
        $macro! {
            I8 deserialize_i8 scalar,       U8 deserialize_u8 scalar,
            I16 deserialize_i16 scalar,     U16 deserialize_u16 scalar,
            I32 deserialize_i32 scalar,     U32 deserialize_u32 scalar,
            I64 deserialize_i64 scalar,     U64 deserialize_u64 scalar,
            I128 deserialize_i128 scalar,   U128 deserialize_u128 scalar,
            F32 deserialize_f32 float,      F64 deserialize_f64 float,
            Bool deserialize_bool scalar,   Char deserialize_char scalar,
            Str deserialize_str scalar,     String deserialize_string scalar,
            Bytes deserialize_bytes any,    ByteBuf deserialize_byte_buf any,
            Unit deserialize_unit unit,     Option deserialize_option option,
            Seq deserialize_seq seq,        Map deserialize_map map,
            Identifier deserialize_identifier scalar,
            UnitStruct(name: Name) deserialize_unit_struct unit,
            Newtype(name: Name) deserialize_newtype_struct newtype,
            Tuple(len: usize) deserialize_tuple seq,
            TupleStruct(name: Name, len: usize) deserialize_tuple_struct seq,
            Struct(name: Name, fields: Names) deserialize_struct fields,
            Enum(name: Name, variants: Names) deserialize_enum variants,
        }
    };
}

mod census;
mod checks;
mod deserializer;
mod foreign;
mod source;

pub(crate) use census::Census;
pub(crate) use checks::{Checks, Input, Misfit};
pub(crate) use foreign::Foreign;
pub(crate) use source::{Answer, Error, Listener, Name, Names, Request, Scalar, Source};
