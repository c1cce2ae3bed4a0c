//! The package `resnet`.
