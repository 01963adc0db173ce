"""What Brooke & Scott measured their coder at, and the values printed in their section 4."""

RESOLUTIONS = ((16, 12), (24, 18), (32, 24))
SPECIMEN_CHANNELS = (3, 6, 15)
KNEE = 15
"""At 32×24."""
VARIANCE = {((16, 12), 10): 0.80, ((24, 18), 12): 0.80, ((32, 24), 14): 0.80, ((32, 24), 15): 0.83}
"""By resolution and channels."""
GROWTH = {(1200, 21): 0.90, (12000, 29): 0.90}
"""The variance at 32×24, by training images and channels."""

# Each ends a caption that begins "In the paper,".
VARIANCE_FINDING = f"the knee is near {KNEE} channels at 32×24"
GROWTH_FINDING = "90% takes 21 channels for 1,200 images, and 29 for 12,000"
WORST_BLOCK_FINDING = "it falls quickly with the block's size, and little beyond 15 to 20 channels"
RMS_FINDING = "it is only marginally smaller inside the training set than outside it"
SPECIMEN_FINDING = "there is very little visible change from 6 to 15 channels"
