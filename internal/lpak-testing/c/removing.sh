# Removes shipped names, in a folder that has assets/a, assets/deep/b and real/c. A plain folder prints the same.
show() { find assets real 2> /dev/null | sort | tr '\n' ' '; echo; }
echo mine > assets/a; rm assets/a; cat assets/a 2> /dev/null || echo gone
rmdir assets/deep 2>&1 | grep -o 'not empty'
rm real/c; rmdir real; show
mkdir real; show; rmdir real; echo file > real; rm real; show
rm -r assets; show; touch assets/new 2> /dev/null || echo refused
mkdir -p assets/deep; show; echo again > assets/a; cat assets/a; rm -r assets
mkdir -p fresh/deep; echo x > fresh/deep/x; mv fresh assets; show
