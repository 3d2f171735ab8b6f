//! The limits that a description can change.

use crate::limits;

macro_rules! limits {
    ($($name:ident = $query:literal, $own:expr, $most:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Limit { $($name,)* }

        impl Limit {
            /// Its query without `CL_DEVICE_`, our own value, and the most that we can offer.
            pub(crate) const fn row(self) -> (&'static str, u64, u64) {
                match self { $(Self::$name => ($query, $own as u64, $most as u64),)* }
            }
        }
    };
}

limits! {
    Image2dWidth = "IMAGE2D_MAX_WIDTH", limits::IMAGE_2D_SIDE, 1 << 16;
    Image2dHeight = "IMAGE2D_MAX_HEIGHT", limits::IMAGE_2D_SIDE, 1 << 16;
    Image3dWidth = "IMAGE3D_MAX_WIDTH", limits::IMAGE_3D_SIDE, 1 << 16;
    Image3dHeight = "IMAGE3D_MAX_HEIGHT", limits::IMAGE_3D_SIDE, 1 << 16;
    Image3dDepth = "IMAGE3D_MAX_DEPTH", limits::IMAGE_3D_SIDE, 1 << 16;
    ImageArraySize = "IMAGE_MAX_ARRAY_SIZE", limits::IMAGE_ARRAY_SIZE, 1 << 16;
    ImageBufferSize = "IMAGE_MAX_BUFFER_SIZE", limits::IMAGE_BUFFER_SIZE, 1 << 30;
    ImagePitchAlignment = "IMAGE_PITCH_ALIGNMENT", 1, 1 << 16;
    ReadImages = "MAX_READ_IMAGE_ARGS", limits::OBJECT_ARGUMENTS, 1024;
    WriteImages = "MAX_WRITE_IMAGE_ARGS", limits::OBJECT_ARGUMENTS, 1024;
    ReadWriteImages = "MAX_READ_WRITE_IMAGE_ARGS", limits::OBJECT_ARGUMENTS, 1024;
    Samplers = "MAX_SAMPLERS", limits::OBJECT_ARGUMENTS, 1024;
    Pipes = "MAX_PIPE_ARGS", limits::OBJECT_ARGUMENTS, 1024;
    PipePacketSize = "PIPE_MAX_PACKET_SIZE", limits::PIPE_PACKET_SIZE, limits::PIPE_PACKET_SIZE;
    ConstantArguments = "MAX_CONSTANT_ARGS", limits::OBJECT_ARGUMENTS, 1024;
    ConstantBytes = "MAX_CONSTANT_BUFFER_SIZE", limits::CONSTANT_BUFFER, limits::CONSTANT_BUFFER;
    GlobalVariableBytes = "MAX_GLOBAL_VARIABLE_SIZE", limits::GLOBAL_VARIABLE, 1 << 30;
    ParameterBytes = "MAX_PARAMETER_SIZE", limits::PARAMETER_SIZE, 64 << 10;
    BaseAlignmentBits = "MEM_BASE_ADDR_ALIGN", 8 * limits::BUFFER_ALIGNMENT, 1 << 20;
}
