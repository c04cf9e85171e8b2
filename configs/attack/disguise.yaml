name: disguise
