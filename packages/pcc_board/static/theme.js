// Not a module: it must run before the first paint.
if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
