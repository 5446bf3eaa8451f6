"""The papers' method for one curve at a time, as plainly as the chapters teach it.

Read in this order: kernel (Eq. 2), gp (Eq. 4-7), fit, combine (Eq. 8-11), local, sigpr
(Eq. 12-15). `likelihood` and `spacing` serve the fit, and `sparse` and `markov` long series.
`fast` does the same for many curves at once.
"""
