"""The two studies of Cuthbert, Ariza and Friedland (2011), with and without our columns."""
