name: padding
