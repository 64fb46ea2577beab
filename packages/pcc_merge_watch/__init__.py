"""Which branches have merged, and who must hear of it."""
