name: disp
